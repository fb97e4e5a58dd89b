/* LIBSVM's C API, as of its version 3.37, on gramian's solvers. Link libgramian_svm. docs/libsvm.md has the differences.
 * The structures have LIBSVM's layout, so a program compiled with its header works too. */
#pragma once

/* NOLINTBEGIN(readability-identifier-naming,modernize-*): this is C, and the names are LIBSVM's */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define LIBSVM_VERSION 337
extern int libsvm_version;

/* A row is an array of these, by ascending index, that ends with the index -1. */
struct svm_node {
  int index;
  double value;
};

struct svm_problem {
  int l; /* rows */
  double* y;
  struct svm_node** x;
};

enum { C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR };
enum { LINEAR, POLY, RBF, SIGMOID, PRECOMPUTED };

struct svm_parameter {
  int svm_type;
  int kernel_type;
  int degree;
  double gamma;
  double coef0;
  double cache_size; /* MiB */
  double eps;        /* gramian's tol */
  double C;
  int nr_weight; /* C_SVC multiplies C by weight[k] for the class weight_label[k] */
  int* weight_label;
  double* weight;
  double nu;
  double p;      /* gramian's epsilon */
  int shrinking; /* 0 or 1; the solver decides for itself */
  int probability;
};

/* Pair (i, j) of classes has f = sum of coefficient * K - rho, and f > 0 votes for i. Pairs go (0,1), (0,2), ..., (1,2), ... */
struct svm_model {
  struct svm_parameter param;
  int nr_class; /* 2 where there are no classes */
  int l;        /* support vectors, grouped by class */
  struct svm_node** SV;
  double** sv_coef; /* a vector of class c keeps its coefficient against class j in row j, or j - 1 if j > c */
  double* rho;
  double* probA;
  double* probB;
  double* prob_density_marks;
  int* sv_indices; /* training rows, from 1; null in a loaded model */
  int* label;
  int* nSV;
  int free_sv; /* 1 if the model owns its rows, and 0 if they are the problem's */
};

/* Null, or what is wrong. svm_train does not call it. */
const char* svm_check_parameter(const struct svm_problem* problem, const struct svm_parameter* parameter);
/* The model points into the problem's rows. Null on failure. */
struct svm_model* svm_train(const struct svm_problem* problem, const struct svm_parameter* parameter);
/* Each row's prediction by the fold that left it out. NaN on failure. */
void svm_cross_validation(const struct svm_problem* problem, const struct svm_parameter* parameter, int folds, double* predictions);

/* -1 on failure. */
int svm_save_model(const char* path, const struct svm_model* model);
/* Null on failure. */
struct svm_model* svm_load_model(const char* path);

int svm_get_svm_type(const struct svm_model* model);
int svm_get_nr_class(const struct svm_model* model);
int svm_get_nr_sv(const struct svm_model* model);
void svm_get_labels(const struct svm_model* model, int* labels);
void svm_get_sv_indices(const struct svm_model* model, int* rows);
double svm_get_svr_probability(const struct svm_model* model);
int svm_check_probability_model(const struct svm_model* model);

/* Any number of threads may predict from one model. NaN on failure. */
double svm_predict(const struct svm_model* model, const struct svm_node* row);
double svm_predict_values(const struct svm_model* model, const struct svm_node* row, double* decision_values);
double svm_predict_probability(const struct svm_model* model, const struct svm_node* row, double* probabilities);

void svm_free_model_content(struct svm_model* model);
void svm_free_and_destroy_model(struct svm_model** model);
void svm_destroy_param(struct svm_parameter* parameter);

/* For the whole process. Null goes back to standard output. */
void svm_set_print_string_function(void (*print)(const char*));

/* ---- Not in LIBSVM ---- */

/* Predicts many rows at once, which is far quicker. `probabilities` is null, or takes nr_class for each row.
 * -1 on failure. */
int gramian_svm_predict_rows(const struct svm_model* model, struct svm_node* const* rows, int count, double* predictions,
                             double* probabilities);
/* The cause of this thread's latest failure. */
const char* gramian_svm_error(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming,modernize-*) */
