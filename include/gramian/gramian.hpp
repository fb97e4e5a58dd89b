// The whole public API.
#pragma once

#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/error.hpp>
#include <gramian/least_squares.hpp>
#include <gramian/model.hpp>
#include <gramian/predict.hpp>
#include <gramian/summary.hpp>
#include <gramian/svm.hpp>
#include <gramian/views.hpp>
