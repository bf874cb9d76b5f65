# The workbench.
