float total(const float* values, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];  // total: load
  return sum;
}
