"""davsim as the runtime of hw-native-sys/simpler, for scenes."""
