"""The interactive methods, their requests and answers, and saved runs."""
