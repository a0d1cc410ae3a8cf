/* The matrix product that every step shares: target = bias + left @ right, then optionally ReLU. It follows prelude.h.

   A tile of the target stays in registers while the inner axis goes by. The order of each element's sum doesn't depend
   on the vectors' width or on the tiling, so neither does the result. */

#if defined(__AVX512F__)
enum { LANES = 16, VECTORS = 4 };
#elif defined(__AVX__)
enum { LANES = 8, VECTORS = 2 };
#elif defined(__aarch64__)
enum { LANES = 4, VECTORS = 4 };
#else
enum { LANES = 4, VECTORS = 2 };
#endif

/* A tile is ROWS by WIDTH at most. DEPTH of the inner axis is packed at a time, which fits the fastest caches. */
enum { ROWS = 6, WIDTH = LANES * VECTORS, DEPTH = 256 };
/* The floats in a cache line. */
enum { LINE = 16 };

#define UNROLLED _Pragma("GCC unroll 6")

typedef float vector __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int mask __attribute__((vector_size(4 * LANES)));
typedef float octet __attribute__((vector_size(32), aligned(4), may_alias));
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

INLINE matrix from(matrix m, int64 row, int64 column) {
  m.at += row * m.row + column * m.column;
  return m;
}

/* Only `left` may have strided columns here. */
INLINE void tile(int rows, int vectors, int64 depth, matrix target, matrix left, matrix right, matrix start, int relu) {
  vector sums[ROWS][VECTORS];
  UNROLLED for (int r = 0; r < rows; r++)
    UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = *(vector *)from(start, r, v * LANES).at;
  /* Meanwhile the target comes into the cache, and so does what is read next of `left`: the next tile's rows, or if it
     is transposed, the columns a little further on. */
  UNROLLED for (int r = 0; r < rows; r++)
    UNROLLED for (int v = 0; v < vectors; v++) __builtin_prefetch(from(target, r, v * LANES).at, 1);
  float *ahead = left.column == 1 ? from(left, rows, 0).at : from(left, 2, 8).at;
  int64 hop = left.column == 1 ? ROWS : left.column;
  for (int64 k = 0; k < depth; k++, ahead += hop) {
    __builtin_prefetch(ahead);
    UNROLLED for (int r = 0; r < rows; r++)
      UNROLLED for (int v = 0; v < vectors; v++)
        sums[r][v] += *from(left, r, k).at * *(vector *)(right.at + k * right.row + v * LANES);
  }
  UNROLLED for (int r = 0; r < rows; r++)
    UNROLLED for (int v = 0; v < vectors; v++) {
      vector sum = sums[r][v];
      *(vector *)from(target, r, v * LANES).at = relu ? (vector)((mask)sum & ~(sum < 0)) : sum;
    }
}

/* Constant sizes let the compiler keep a tile in registers. */
#define TILE(rows, vectors) tile(rows, vectors, depth, target, left, right, start, relu)
#define TILE_OF(vectors) (rows == ROWS ? TILE(ROWS, vectors) : rows == 4 ? TILE(4, vectors) : rows == 2 ? TILE(2, vectors) : TILE(1, vectors))

INLINE void any_tile(int rows, int vectors, int64 depth, matrix target, matrix left, matrix right, matrix start, int relu) {
  target.column = start.column = 1;
  vectors == VECTORS ? TILE_OF(VECTORS) : vectors == 2 ? TILE_OF(2) : TILE_OF(1);
}

static NOINLINE void copy(matrix to, matrix source, int64 rows, int64 columns) {
  for (int64 r = 0; r < rows; r++)
    for (int64 c = 0; c < columns; c++) *from(to, r, c).at = *from(source, r, c).at;
}

INLINE quad low_halves(quad a, quad b) { return (quad){a[0], b[0], a[1], b[1]}; }
INLINE quad high_halves(quad a, quad b) { return (quad){a[2], b[2], a[3], b[3]}; }

/* Four by four, from contiguous columns to contiguous rows. */
INLINE void transpose(matrix to, matrix source) {
  quad in[4];
  UNROLLED for (int c = 0; c < 4; c++) in[c] = *(quad *)(source.at + c * source.column);
  quad even_low = low_halves(in[0], in[2]), odd_low = low_halves(in[1], in[3]);
  quad even_high = high_halves(in[0], in[2]), odd_high = high_halves(in[1], in[3]);
  *(quad *)to.at = low_halves(even_low, odd_low);
  *(quad *)(to.at + to.row) = high_halves(even_low, odd_low);
  *(quad *)(to.at + 2 * to.row) = low_halves(even_high, odd_high);
  *(quad *)(to.at + 3 * to.row) = high_halves(even_high, odd_high);
}

/* Lay `right` out as whole rows of vectors. A transposed one, such as a layer's weights, goes four by four. */
static NOINLINE void pack(matrix panel, matrix right, int64 depth, int64 columns) {
  int64 done_rows = 0, done_columns = 0;
  if (right.column == 1) {
    done_rows = depth, done_columns = columns / LANES * LANES;
    for (int64 k = 0; k < depth; k++)
      UNROLLED for (int c = 0; c < WIDTH; c += LANES)
        if (c < done_columns) *(vector *)(panel.at + k * panel.row + c) = *(vector *)(right.at + k * right.row + c);
  } else if (right.row == 1) {
    done_rows = depth / 4 * 4, done_columns = columns / 4 * 4;
    /* Each cache line of the panel is filled in one go, as the whole of it may not fit the fastest cache. */
    for (int64 first = 0; first < done_columns; first += LINE)
      for (int64 k = 0; k < done_rows; k += 4)
        for (int64 c = first; c < first + LINE && c < done_columns; c += 4) transpose(from(panel, k, c), from(right, k, c));
  }
  if (done_rows < depth) copy(from(panel, done_rows, 0), from(right, done_rows, 0), depth - done_rows, done_columns);
  if (done_columns < columns)
    copy(from(panel, 0, done_columns), from(right, 0, done_columns), depth, columns - done_columns);
}

/* All rows of up to WIDTH columns of the target, over up to DEPTH of the inner axis. */
static NOINLINE void strip(int64 rows, int64 columns, int64 depth, matrix target, matrix left, matrix right, matrix start, int relu) {
  float packed[DEPTH * WIDTH] __attribute__((aligned(64))), staged[ROWS * WIDTH] __attribute__((aligned(64)));
  int vectors = columns > 2 * LANES ? VECTORS : columns > LANES ? 2 : 1, width = vectors * LANES;
  matrix panel = {packed, 0, width, 1}, stage = {staged, 0, width, 1};
  if (columns < width) {
    /* The spare lanes are never stored, but leftovers in them could be denormal, and slow. */
    __builtin_memset(packed, 0, depth * width * sizeof(float));
    __builtin_memset(staged, 0, sizeof staged);
  }
  /* Packing pays once several tiles read the panel, if its rows lie far apart. */
  if (right.column != 1 || columns < width || (rows > 2 * ROWS && right.row > width)) {
    pack(panel, right, depth, columns);
    right = panel;
  }
  /* With no bias, every row starts from the same zeros. */
  static float zeros[WIDTH];
  if (!start.at) start = (matrix){zeros, 0, 0, 1};
  int loads_directly = start.column == 1 && columns == width, stores_directly = target.column == 1 && columns == width;
  for (int64 row = 0, count; row < rows; row += count) {
    int64 remaining = rows - row;
    count = remaining >= ROWS && remaining != 8 ? ROWS : remaining >= 4 ? 4 : remaining >= 2 ? 2 : 1;
    if (!loads_directly) copy(stage, from(start, row, 0), count, columns);
    matrix into = stores_directly ? from(target, row, 0) : stage, initial = loads_directly ? from(start, row, 0) : stage;
    any_tile(count, vectors, depth, into, from(left, row, 0), right, initial, relu);
    if (!stores_directly) copy(from(target, row, 0), stage, count, columns);
  }
}

static void by_tiles(int64 rows, int64 columns, int64 inner, matrix target, matrix left, matrix right, matrix bias, int relu) {
  for (int64 column = 0, width; column < columns; column += width) {
    /* A tile has 1, 2 or VECTORS vectors, so three go as two and one. */
    int64 remaining = columns - column;
    width = remaining >= WIDTH ? WIDTH : remaining > 2 * LANES && remaining <= 3 * LANES ? 2 * LANES : remaining;
    matrix part = from(target, 0, column);
    for (int64 k = 0; k < inner; k += DEPTH) {
      int is_last = k + DEPTH >= inner;
      matrix start = k ? part : from(bias, 0, column);
      strip(rows, width, is_last ? inner - k : DEPTH, part, from(left, 0, k), from(right, k, column), start, relu && is_last);
    }
  }
}

/* Read as volatile, since gcc would otherwise load it again for each use. */
#define LOADED_ONCE(address) (*(volatile octet *)(address))

/* For a few rows, where packing would cost more than multiplying. Both sides must be contiguous along the inner axis.
   Each element has eight running sums on any machine. At an edge, the last row or column is worked out again. */
static void by_dots(int64 rows, int64 columns, int64 inner, matrix target, matrix left, matrix right, matrix bias, int relu) {
  for (int64 column = 0; column < columns; column += 3)
    for (int64 row = 0; row < rows; row += 4) {
      float *a[4], *b[3];
      UNROLLED for (int r = 0; r < 4; r++) a[r] = from(left, row + r < rows ? row + r : rows - 1, 0).at;
      UNROLLED for (int c = 0; c < 3; c++) b[c] = from(right, 0, column + c < columns ? column + c : columns - 1).at;
      octet sums[4][3] = {0};
      int64 whole = inner / 8 * 8;
      for (int64 k = 0; k < whole; k += 8) {
        octet weights[3];
        UNROLLED for (int c = 0; c < 3; c++) weights[c] = LOADED_ONCE(b[c] + k);
        UNROLLED for (int r = 0; r < 4; r++) {
          octet values = LOADED_ONCE(a[r] + k);
          UNROLLED for (int c = 0; c < 3; c++) sums[r][c] += values * weights[c];
        }
      }
      UNROLLED for (int r = 0; r < 4; r++)
        UNROLLED for (int c = 0; c < 3; c++)
          if (row + r < rows && column + c < columns) {
            octet s = sums[r][c];
            quad halves = (quad){s[0], s[1], s[2], s[3]} + (quad){s[4], s[5], s[6], s[7]};
            float sum = (halves[0] + halves[2]) + (halves[1] + halves[3]);
            if (bias.at) sum += *from(bias, row + r, column + c).at;
            for (int64 k = whole; k < inner; k++) sum = FMA(a[r][k], b[c][k], sum);
            *from(target, row + r, column + c).at = relu && sum < 0 ? 0 : sum;
          }
    }
}

/* With no bias, its address and strides are all zero. */
EXPORT void product(int64 batch, int64 rows, int64 columns, int64 inner, matrix target, matrix left, matrix right,
                    matrix bias, int relu, int takes_dots) {
  for (int64 index = 0; index < batch; index++) {
    (takes_dots ? by_dots : by_tiles)(rows, columns, inner, target, left, right, bias, relu);
    target.at += target.batch, left.at += left.batch, right.at += right.batch, bias.at += bias.batch;
  }
}
