"""Rule learners, local response models and preference learners."""
