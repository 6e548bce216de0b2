"""Detect facts that a rewrite dropped, and feature notes that the code has left behind.

The two checks are independent. Read `lost_facts` for the first and `feature_notes` for the second.
"""
