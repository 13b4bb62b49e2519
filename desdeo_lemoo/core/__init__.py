"""Problems, evaluations and their archive: arrays, minimised, in the unit cube."""
