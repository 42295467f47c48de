"""The best rule that tosses no coin, where the optimal rule is randomized."""
