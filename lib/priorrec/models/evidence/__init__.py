"""The Evidence PFN: whole-log statistics, a pretrained network and in-context calibration."""
