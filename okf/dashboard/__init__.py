"""Write the dashboard: one HTML file that shows all that a project knows, and needs no server and no network.

Read `build` first. The page's own template, styles and scripts are in templates/dashboard/.
"""
