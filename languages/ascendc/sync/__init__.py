"""The synchronisation that the vendor's compiler adds to Ascend C."""
