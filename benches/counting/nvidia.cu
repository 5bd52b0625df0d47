// CUB's and NPP's histograms, timed as Histoscope times its own: by events, on a resident image, with the
// L2 cache evicted first and the clearing of the counters included.
#include <cub/device/device_histogram.cuh>
#include <nppi_statistics_functions.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Shape {
  int width, height, channels, sample_bytes, bins, is_uneven;
};

namespace {

void require(int status, const char *what) {
  if (status) std::fprintf(stderr, "%s failed with status %d\n", what, status), std::exit(1);
}

struct DeviceMemory {
  void *address;
  explicit DeviceMemory(size_t bytes) { require(cudaMalloc(&address, bytes), "cudaMalloc"); }
  ~DeviceMemory() { cudaFree(address); }
  template <class T> T *as() const { return static_cast<T *>(address); }
};

__global__ void evict(const uint4 *vectors, size_t count, unsigned *never) {
  unsigned sum = 0;
  for (size_t at = blockIdx.x * size_t(blockDim.x) + threadIdx.x; at < count; at += gridDim.x * blockDim.x) sum += vectors[at].x;
  if (sum == 1 && never) *never = sum;
}

const cudaDeviceProp &card() {
  static const cudaDeviceProp properties = [] {
    cudaDeviceProp found;
    require(cudaGetDeviceProperties(&found, 0), "cudaGetDeviceProperties");
    return found;
  }();
  return properties;
}

template <class Work> double median_us(Work work) {
  const size_t evictor_bytes = 5 * size_t(card().l2CacheSize);
  static DeviceMemory evictor(evictor_bytes);
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  require(work(), "the warm-up");
  std::vector<float> times_ms;
  for (float spent_ms = 0; times_ms.size() < 5 || (times_ms.size() < 31 && spent_ms < 25); spent_ms += times_ms.back()) {
    evict<<<2 * card().multiProcessorCount, 1024>>>(evictor.as<uint4>(), evictor_bytes / 16, nullptr);
    cudaEventRecord(start);
    work();
    cudaEventRecord(stop);
    require(cudaEventSynchronize(stop), "a timed run");
    cudaEventElapsedTime(&times_ms.emplace_back(), start, stop);
  }
  cudaEventDestroy(start), cudaEventDestroy(stop);
  std::sort(times_ms.begin(), times_ms.end());
  return 1e3 * times_ms[times_ms.size() / 2];
}

template <class Sample, int CHANNELS> void race_as(const void *host, Shape shape, const float *host_edges, unsigned *counts, double *times_us) {
  constexpr bool IS_FLOAT = sizeof(Sample) == 4;
  using Level = std::conditional_t<IS_FLOAT, float, int>;
  const int pixels = shape.width * shape.height, pitch = shape.width * CHANNELS * sizeof(Sample), counters = CHANNELS * shape.bins;
  const size_t scratch_bytes = size_t(4) << 30;
  static DeviceMemory scratch(scratch_bytes);
  DeviceMemory image(size_t(pitch) * shape.height), edges(4 * (shape.bins + 1)), totals(4 * counters);
  cudaMemcpy(image.address, host, size_t(pitch) * shape.height, cudaMemcpyHostToDevice);
  cudaMemcpy(edges.address, host_edges, 4 * (shape.bins + 1), cudaMemcpyHostToDevice);
  const Sample *samples = image.as<Sample>();

  cuda::std::array<unsigned *, CHANNELS> histograms;
  cuda::std::array<int, CHANNELS> levels;
  cuda::std::array<Level, CHANNELS> lowest{}, end;
  levels.fill(shape.bins + 1), end.fill(IS_FLOAT ? 1 : shape.bins);
  for (int channel = 0; channel < CHANNELS; channel++) histograms[channel] = totals.as<unsigned>() + channel * shape.bins;

  auto with_cub = [&]() -> int {
    size_t room = scratch_bytes;
    if constexpr (IS_FLOAT)
      if (shape.is_uneven) return cub::DeviceHistogram::HistogramRange(scratch.address, room, samples, histograms[0], levels[0], edges.as<float>(), pixels);
    return cub::DeviceHistogram::MultiHistogramEven<CHANNELS, CHANNELS>(scratch.address, room, samples, histograms, levels, lowest, end, pixels);
  };
  auto with_npp = [&]() -> int {
    const cudaDeviceProp &gpu = card();
    const NppStreamContext stream{nullptr, 0, gpu.multiProcessorCount, gpu.maxThreadsPerMultiProcessor, gpu.maxThreadsPerBlock, gpu.sharedMemPerBlock, gpu.major, gpu.minor};
    const NppiSize size{shape.width, shape.height};
    int **outputs = reinterpret_cast<int **>(histograms.data());
    Npp8u *room = scratch.as<Npp8u>();
    auto gray = [&](auto function) { return function(samples, pitch, size, outputs[0], levels[0], lowest[0], end[0], room, stream); };
    auto colour = [&](auto function) { return function(samples, pitch, size, outputs, levels.data(), lowest.data(), end.data(), room, stream); };
    if constexpr (IS_FLOAT) return nppiHistogramRange_32f_C1R_Ctx(samples, pitch, size, outputs[0], edges.as<float>(), levels[0], room, stream);
    else if constexpr (sizeof(Sample) == 2 && CHANNELS == 1) return gray(nppiHistogramEven_16u_C1R_Ctx);
    else if constexpr (sizeof(Sample) == 2) return colour(nppiHistogramEven_16u_C3R_Ctx);
    else if constexpr (CHANNELS == 1) return gray(nppiHistogramEven_8u_C1R_Ctx);
    else if constexpr (CHANNELS == 3) return colour(nppiHistogramEven_8u_C3R_Ctx);
    else return colour(nppiHistogramEven_8u_C4R_Ctx);
  };
  auto measure = [&](int peer, auto work) {
    cudaMemset(totals.address, 0xff, 4 * counters);
    times_us[peer] = median_us(work);
    cudaMemcpy(counts + peer * counters, totals.address, 4 * counters, cudaMemcpyDeviceToHost);
  };
  measure(0, with_cub), measure(1, with_npp);
}

}  // namespace

// `edges` has bins + 1 entries. `counts` gets channels × bins from CUB and then from NPP; `times_us` gets two.
extern "C" void race(const void *samples, const Shape *shape, const float *edges, unsigned *counts, double *times_us) {
  const bool is_gray = shape->channels == 1;
  const auto run = shape->sample_bytes == 4   ? race_as<float, 1>
                   : shape->sample_bytes == 2 ? (is_gray ? race_as<Npp16u, 1> : race_as<Npp16u, 3>)
                   : is_gray                  ? race_as<Npp8u, 1>
                   : shape->channels == 3     ? race_as<Npp8u, 3>
                                              : race_as<Npp8u, 4>;
  run(samples, *shape, edges, counts, times_us);
}

extern "C" double pinned_upload_us(size_t bytes) {
  void *pinned;
  require(cudaMallocHost(&pinned, bytes), "cudaMallocHost");
  DeviceMemory image(bytes);
  const double time_us = median_us([&]() -> int { return cudaMemcpyAsync(image.address, pinned, bytes, cudaMemcpyHostToDevice); });
  cudaFreeHost(pinned);
  return time_us;
}
