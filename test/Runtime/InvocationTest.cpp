// The entry points here are written by hand, to return each kind of memory.

#include "tensorad/Runtime/Invocation.h"
#include "tensorad/Runtime/Descriptor.h"
#include "tensorad/Runtime/Runtime.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

using namespace tensorad::runtime;

constexpr size_t numFields = getNumDescriptorFields(1);
constexpr int64_t size = 2;
constexpr TensorADSlot scalar = {sizeof(double), 0, false, false};
constexpr TensorADSlot vector = {sizeof(double), 1, true, false};
constexpr TensorADSlot donated = {sizeof(double), 1, true, true};

static double *getData(const int64_t *fields) {
  return std::bit_cast<double *>(fields[dataField]);
}

static double getFirst(const Invocation &call, size_t index) {
  return *static_cast<double *>(call.getResult(index).data);
}

/// Overwrites `b[0]` with 7, and returns `a`, `b` twice, and a new block twice.
static void returnEachKind(const int64_t *arguments, int64_t *results) {
  const int64_t *a = arguments, *b = arguments + numFields;
  getData(b)[0] = 7;
  auto *fresh = static_cast<double *>(tensorad_malloc(size * sizeof(double)));
  std::fill_n(fresh, size, 9);
  int64_t c[numFields];
  fillDescriptor(c, fresh, {&size, 1});
  for (const int64_t *fields : std::array<const int64_t *, 5>{a, b, b, c, c})
    results = std::copy_n(fields, numFields, results);
}

constexpr TensorADSlot argumentSlots[] = {vector, donated};
constexpr TensorADSlot resultSlots[] = {vector, vector, vector, vector, vector};
constexpr TensorADFunction eachKind = {returnEachKind, 2, argumentSlots, 5,
                                       resultSlots};

namespace {
struct Marshal : testing::Test {
  void TearDown() override { EXPECT_EQ(tensorad_pool_usage().used, used); }

  size_t used = tensorad_pool_usage().used;
  double a[size] = {1, 2}, b[size] = {3, 4};
  TensorADArgument arguments[2] = {{a, &size}, {b, &size}};
};
} // namespace

TEST_F(Marshal, GivesEachResultABlockOrADonor) {
  Invocation call(eachKind);
  ASSERT_STREQ(call.run(arguments), nullptr);
  EXPECT_EQ(call.getResult(1).donor, 1U);
  EXPECT_EQ(call.getResult(1).data, b);
  for (size_t i : {0, 2, 3, 4})
    EXPECT_EQ(call.getResult(i).block, call.getResult(i).data);
  EXPECT_NE(call.getResult(3).data, call.getResult(4).data);
  EXPECT_EQ(getFirst(call, 0), 1);
  EXPECT_EQ(getFirst(call, 2), 7);
  tensorad_pool_free(call.takeBlock(3));
  EXPECT_EQ(getFirst(call, 4), 9);
}

TEST_F(Marshal, LeavesResultsInPlaceForAReader) {
  Invocation call(eachKind);
  ASSERT_STREQ(call.run(arguments, {.separateResults = false}), nullptr);
  EXPECT_EQ(call.getResult(0).data, a);
  EXPECT_EQ(call.getResult(3).data, call.getResult(4).data);
  EXPECT_TRUE(call.overlapsArgument(0));
  EXPECT_FALSE(call.overlapsArgument(4));
  // The block that both lay in must outlive the move of its owner.
  ASSERT_STREQ(call.copyResult(3), nullptr);
  void *next = tensorad_pool_alloc(size * sizeof(double));
  EXPECT_NE(next, call.getResult(4).data);
  tensorad_pool_free(next);
}

TEST_F(Marshal, CopiesADonatedArgumentThatAliasesAnother) {
  arguments[1].data = a;
  Invocation call(eachKind);
  ASSERT_STREQ(call.run(arguments), nullptr);
  EXPECT_EQ(a[0], 1);
  EXPECT_EQ(getFirst(call, 1), 7);
  EXPECT_EQ(call.getResult(1).donor, Invocation::noDonor);
}

TEST_F(Marshal, FreesEverythingAfterAFailure) {
  TensorADFunction failing = eachKind;
  failing.entry = [](const int64_t *arguments, int64_t *results) {
    returnEachKind(arguments, results);
    tensorad_fail("it failed");
  };
  arguments[1].data = a;
  EXPECT_STREQ(Invocation(failing).run(arguments), "it failed");
}

TEST_F(Marshal, PassesMoreThanFitsOnTheStack) {
  constexpr size_t count = 1000;
  std::vector<TensorADSlot> slots(count, scalar);
  auto reverse = [](const int64_t *arguments, int64_t *results) {
    std::reverse_copy(arguments, arguments + count, results);
  };
  TensorADFunction function{reverse, count, slots.data(), count, slots.data()};
  std::vector<TensorADArgument> values(count, {a, nullptr});
  values.front().data = b;
  Invocation call(function);
  ASSERT_STREQ(call.run(values), nullptr);
  EXPECT_EQ(getFirst(call, 0), 1);
  EXPECT_EQ(getFirst(call, count - 1), 3);
}
