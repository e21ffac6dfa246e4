"""The results folder of a local run or an export: its files, its audit and its report."""
