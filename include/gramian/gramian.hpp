// The whole public API, but for <gramian/mpi.hpp>.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/ceilings.hpp>
#include <gramian/classifiers.hpp>
#include <gramian/communicator.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/error.hpp>
#include <gramian/evaluation.hpp>
#include <gramian/explanation.hpp>
#include <gramian/kernel.hpp>
#include <gramian/kernel_ridge.hpp>
#include <gramian/least_squares.hpp>
#include <gramian/matrices.hpp>
#include <gramian/model.hpp>
#include <gramian/predict.hpp>
#include <gramian/scores.hpp>
#include <gramian/summary.hpp>
#include <gramian/svm.hpp>
#include <gramian/tune.hpp>
#include <gramian/views.hpp>
