"""The hub: one user's list of projects, which lets each of them search the others and share insights.

Read `members` first, for the list, and then `index`, for the search index that covers it. `export` and the `ukb_`
modules exchange insights with teammates, in the JSON format of the ukb knowledge base tool.
"""
