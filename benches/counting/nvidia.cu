// CUB's and NPP's histograms, timed as Histoscope times its own: by events, on a resident image, with the
// L2 cache evicted first and the clearing of the counters included.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <nppi_statistics_functions.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

// Mirrors `Shape` in nvidia.rs. The first `active` of a pixel's channels are counted.
struct Shape {
  int samples, width, height, pitch, channels, active, bins, is_uneven;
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

constexpr size_t SCRATCH_BYTES = size_t(8) << 30;

void *scratch() {
  static DeviceMemory memory(SCRATCH_BYTES);
  return memory.address;
}

template <class Sample, int CHANNELS, int ACTIVE = CHANNELS>
void race_as(const void *host, Shape shape, const double *exact_edges, unsigned *counts, double *times_us) {
  constexpr bool IS_SINGLE = std::is_same_v<Sample, float>;
  using Level = std::conditional_t<IS_SINGLE, float, std::conditional_t<sizeof(Sample) == 8, double, int>>;
  const int pitch = shape.pitch * sizeof(Sample), counters = ACTIVE * shape.bins;
  const std::vector<float> host_edges(exact_edges, exact_edges + shape.bins + 1);
  // CUB reads the whole of a last pixel that starts at a later channel.
  DeviceMemory image(sizeof(Sample) * (size_t(shape.samples) + CHANNELS)), edges(4 * host_edges.size()), totals(4 * counters);
  cudaMemcpy(image.address, host, sizeof(Sample) * shape.samples, cudaMemcpyHostToDevice);
  cudaMemcpy(edges.address, host_edges.data(), 4 * host_edges.size(), cudaMemcpyHostToDevice);
  const Sample *samples = image.as<Sample>();

  cuda::std::array<unsigned *, ACTIVE> histograms;
  cuda::std::array<int, ACTIVE> levels;
  cuda::std::array<Level, ACTIVE> lowest, end;
  levels.fill(shape.bins + 1), lowest.fill(exact_edges[0]), end.fill(exact_edges[shape.bins]);
  for (int channel = 0; channel < ACTIVE; channel++) histograms[channel] = totals.as<unsigned>() + channel * shape.bins;

  const int rows = shape.pitch == shape.width * CHANNELS ? 1 : shape.height, pixels = shape.width * (shape.height / rows);
  const size_t row_bytes = rows == 1 ? sizeof(Sample) * CHANNELS * pixels : pitch;
  auto with_cub = [&]() -> int {
    size_t room = SCRATCH_BYTES;
    if constexpr (IS_SINGLE)
      if (shape.is_uneven)
        return cub::DeviceHistogram::HistogramRange(scratch(), room, samples, histograms[0], levels[0], edges.as<float>(), pixels, rows, row_bytes);
    return cub::DeviceHistogram::MultiHistogramEven<CHANNELS, ACTIVE>(scratch(), room, samples, histograms, levels, lowest, end, pixels, rows, row_bytes);
  };
  auto measure = [&](int peer, auto work) {
    cudaMemset(totals.address, 0xff, 4 * counters);
    times_us[peer] = median_us(work);
    cudaMemcpy(counts + peer * counters, totals.address, 4 * counters, cudaMemcpyDeviceToHost);
  };
  measure(0, with_cub);

  if constexpr (ACTIVE == CHANNELS && (IS_SINGLE || std::is_unsigned_v<Sample> && sizeof(Sample) <= 2)) {
    const cudaDeviceProp &gpu = card();
    const NppStreamContext stream{nullptr, 0, gpu.multiProcessorCount, gpu.maxThreadsPerMultiProcessor, gpu.maxThreadsPerBlock, gpu.sharedMemPerBlock, gpu.major, gpu.minor};
    const NppiSize size{shape.width, shape.height};
    int **outputs = reinterpret_cast<int **>(histograms.data());
    Npp8u *room = static_cast<Npp8u *>(scratch());
    auto gray = [&](auto function) { return function(samples, pitch, size, outputs[0], levels[0], lowest[0], end[0], room, stream); };
    auto colour = [&](auto function) { return function(samples, pitch, size, outputs, levels.data(), lowest.data(), end.data(), room, stream); };
    auto with_npp = [&]() -> int {
      if constexpr (IS_SINGLE) return nppiHistogramRange_32f_C1R_Ctx(samples, pitch, size, outputs[0], edges.as<float>(), levels[0], room, stream);
      else if constexpr (sizeof(Sample) == 2 && CHANNELS == 1) return gray(nppiHistogramEven_16u_C1R_Ctx);
      else if constexpr (sizeof(Sample) == 2) return colour(nppiHistogramEven_16u_C3R_Ctx);
      else if constexpr (CHANNELS == 1) return gray(nppiHistogramEven_8u_C1R_Ctx);
      else if constexpr (CHANNELS == 3) return colour(nppiHistogramEven_8u_C3R_Ctx);
      else return colour(nppiHistogramEven_8u_C4R_Ctx);
    };
    if (!std::isnan(times_us[1])) measure(1, with_npp);
  }
}

// The time by the clock, from ordinary memory back to it, which is how Histoscope's sort and scan are called.
template <class T, class Work> double round_trip_us(const T *input, T *output, size_t count, Work work) {
  DeviceMemory from(count * sizeof(T)), to(count * sizeof(T));
  std::vector<double> times_us;
  while (times_us.size() < 7) {
    const auto start = std::chrono::steady_clock::now();
    size_t room = SCRATCH_BYTES;
    cudaMemcpy(from.address, input, count * sizeof(T), cudaMemcpyHostToDevice);
    require(work(room, from.as<T>(), to.as<T>()), "CUB");
    require(cudaMemcpy(output, to.address, count * sizeof(T), cudaMemcpyDeviceToHost), "the download");
    times_us.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times_us.begin(), times_us.end());
  return times_us[times_us.size() / 2];
}

}  // namespace

// `edges` has bins + 1 entries. `counts` gets active × bins from CUB and then from NPP, and `times_us` their
// times. NPP is left out if its time is NaN. All is left as it is for a layout that is not listed here.
extern "C" void race(const char *type, const void *samples, const Shape *shape, const double *edges, unsigned *counts, double *times_us) {
  const struct {
    std::string_view type;
    int channels, active;
    decltype(&race_as<float, 1>) run;
  } layouts[] = {
      {"u8", 1, 1, race_as<Npp8u, 1>},   {"u8", 3, 3, race_as<Npp8u, 3>},    {"u8", 3, 1, race_as<Npp8u, 3, 1>},
      {"u8", 4, 4, race_as<Npp8u, 4>},   {"u8", 4, 3, race_as<Npp8u, 4, 3>}, {"u16", 1, 1, race_as<Npp16u, 1>},
      {"u16", 3, 3, race_as<Npp16u, 3>}, {"i16", 1, 1, race_as<short, 1>},   {"i32", 1, 1, race_as<int, 1>},
      {"f32", 1, 1, race_as<float, 1>},  {"f64", 1, 1, race_as<double, 1>},  {"u64", 1, 1, race_as<uint64_t, 1>},
  };
  for (const auto &layout : layouts)
    if (layout.type == type && layout.channels == shape->channels && layout.active == shape->active) layout.run(samples, *shape, edges, counts, times_us);
}

extern "C" double sort_us(const uint16_t *input, uint16_t *output, size_t count) {
  return round_trip_us(input, output, count, [&](size_t &room, auto *from, auto *to) { return cub::DeviceRadixSort::SortKeys(scratch(), room, from, to, int(count)); });
}

extern "C" double prefix_sum_us(const uint64_t *input, uint64_t *output, size_t count) {
  return round_trip_us(input, output, count, [&](size_t &room, auto *from, auto *to) { return cub::DeviceScan::InclusiveSum(scratch(), room, from, to, int(count)); });
}

extern "C" double pinned_upload_us(size_t bytes) {
  void *pinned;
  require(cudaMallocHost(&pinned, bytes), "cudaMallocHost");
  DeviceMemory image(bytes);
  const double time_us = median_us([&]() -> int { return cudaMemcpyAsync(image.address, pinned, bytes, cudaMemcpyHostToDevice); });
  cudaFreeHost(pinned);
  return time_us;
}
