"""The library's messages speak of options and paths. A page has controls and uploads."""

import re

from priorrec_workbench.workspace import upload_folder

CONTROLS = {
    "--time-col none": "None under “Time column”",
    "--type-col none": "None under “Type column”",
    "--user-col": "“User column”",
    "--item-col": "“Item column”",
    "--time-col": "“Time column”",
    "--type-col": "“Type column”",
    "--time-format": "“Time format”",
    "--encoding": "“Encoding”",
    "--item-separator": "“Between items in one cell”",
    "--target": "“Predict”",
}


def in_page_terms(message: str) -> str:
    for option, control in CONTROLS.items():
        message = message.replace(option, control)
    return re.sub(re.escape(str(upload_folder())) + r"[\\/]\w+[\\/]", "", message)
