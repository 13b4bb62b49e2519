"""The learnable evolution loop, and the modes and schedules that plug into it."""
