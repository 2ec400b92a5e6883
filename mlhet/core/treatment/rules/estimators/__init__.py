"""The learners as scikit-learn estimators. Nothing else here imports scikit-learn."""
