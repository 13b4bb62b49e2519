"""What an answer says about its design: rules, certified regions and trade-offs."""
