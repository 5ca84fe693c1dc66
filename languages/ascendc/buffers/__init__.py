"""Faults in the use of Ascend C's buffers, views and queues."""
