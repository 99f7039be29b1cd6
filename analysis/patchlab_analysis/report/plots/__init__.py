"""The geometry of the plots, which `templates/plots.html.j2` draws.

Places across are percentages and all words are the page's own text, so a plot can be read at any width.
"""
