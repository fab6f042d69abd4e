"""Everything made from stored rows: tables, figures, the regression gate and the HTML report."""
