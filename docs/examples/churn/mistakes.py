"""Known wrong answers. Each must lose points, and whoever makes one is told its sentence."""

import numpy as np


# %% You divide by the number of alarms, which gives the precision. Divide by the number of leavers.
def recall(y_true, y_pred):
    y_true, y_pred = np.asarray(y_true), np.asarray(y_pred)
    return np.sum((y_true == 1) & (y_pred == 1)) / np.sum(y_pred == 1)


# %% You fill the gaps with the mean, which a few large bills pull upwards. Use the median.
def clean(table):
    table = table.drop_duplicates().copy()
    table["contract"] = table["contract"].str.strip().str.lower()
    return table.fillna({"bill": table["bill"].mean()})
