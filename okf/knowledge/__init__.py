"""What concepts mean to okf beyond the OKF format: how they load, what they concern, and their kinds."""
