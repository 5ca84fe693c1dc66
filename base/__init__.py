"""What every layer needs: errors, files, progress and the use of Numba. Private."""
