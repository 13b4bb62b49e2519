"""The two methods: their protocol, their answers, and their ways in for laboratories and logs."""
