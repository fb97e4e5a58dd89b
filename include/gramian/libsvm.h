/* LIBSVM's C API, as of its version 3.37, on gramian's solvers. Link libgramian_svm. docs/libsvm.md has the differences.
 * The structures have LIBSVM's layout, so a program compiled with its header works too. */
#pragma once

/* NOLINTBEGIN(readability-identifier-naming,modernize-*): this is C, and the names are LIBSVM's */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/** The release of LIBSVM whose API this is. */
#define LIBSVM_VERSION 337
/** The same number, as the library that was loaded has it. */
extern int libsvm_version;

/** One feature of a row. A row is an array of these, by ascending index, that ends with the index -1. */
struct svm_node {
  int index;    /**< The feature's number. A feature that a row does not list is 0. */
  double value; /**< It must be finite. */
};

/** Training data. */
struct svm_problem {
  int l;               /**< The number of rows. */
  double* y;           /**< Each row's target, or its class as a whole number. */
  struct svm_node** x; /**< The rows. */
};

/** The values of svm_parameter::svm_type. */
enum { C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR };
/** The values of svm_parameter::kernel_type. */
enum { LINEAR, POLY, RBF, SIGMOID, PRECOMPUTED };

/** What to fit. */
struct svm_parameter {
  int svm_type;      /**< The formulation, such as C_SVC. */
  int kernel_type;   /**< The kernel, such as RBF. */
  int degree;        /**< The power of POLY. */
  double gamma;      /**< For POLY, RBF and SIGMOID. */
  double coef0;      /**< For POLY and SIGMOID. */
  double cache_size; /**< The memory for kernel values, in MiB. */
  double eps;        /**< The largest KKT violation allowed, which gramian calls tol. */
  double C;          /**< The cost, for C_SVC, EPSILON_SVR and NU_SVR. */
  int nr_weight;     /**< The length of weight_label and of weight. */
  int* weight_label; /**< The classes that have a weight. */
  double* weight;    /**< C_SVC multiplies C by weight[k] for the class weight_label[k]. */
  double nu;         /**< For NU_SVC, ONE_CLASS and NU_SVR. */
  double p;          /**< Half the width of EPSILON_SVR's tube, which gramian calls epsilon. */
  int shrinking;     /**< It must be 0 or 1, and has no effect: the solver shrinks where that pays. */
  int probability;   /**< 1 calibrates the model, for svm_predict_probability(). */
};

/** A fitted model. Each pair (i, j) of classes has f = sum of coefficient * K - rho, and f > 0 votes for i.
 * The pairs are in the order (0,1), (0,2), ..., (1,2), ... */
struct svm_model {
  struct svm_parameter param; /**< A loaded model has only the type and the kernel's fields. */
  int nr_class;               /**< The number of classes, or 2 for a regression and for one-class. */
  int l;                      /**< The number of support vectors. */
  struct svm_node** SV;       /**< The support vectors, grouped by class. */
  double** sv_coef; /**< A vector of class c keeps its coefficient against class j in row j, or j - 1 if j > c. */
  double* rho;      /**< The intercept of each pair, negated. */
  double* probA;    /**< The slope of each pair's sigmoid, or the scale of a regression's errors, or null. */
  double* probB;    /**< The offset of each pair's sigmoid, or null. */
  double* prob_density_marks; /**< Ten values of f that divide a one-class model's probabilities, or null. */
  int* sv_indices;            /**< The training row of each support vector, from 1. It is null in a loaded model. */
  int* label;                 /**< The label of each class. Only a classifier has them. */
  int* nSV;                   /**< The number of support vectors in each class. Only a classifier has them. */
  int free_sv;                /**< 1 if the model owns its support vectors, and 0 if they are the problem's rows. */
};

/** Returns null, or what is wrong with the parameters. svm_train() does not call it. */
const char* svm_check_parameter(const struct svm_problem* problem, const struct svm_parameter* parameter);
/** Fits a model, or returns null on failure. The model points into the problem's rows, which must outlive it. */
struct svm_model* svm_train(const struct svm_problem* problem, const struct svm_parameter* parameter);
/** Writes each row's prediction by the fold that left it out, or NaN on failure. */
void svm_cross_validation(const struct svm_problem* problem, const struct svm_parameter* parameter, int folds,
                          double* predictions);

/** Writes LIBSVM's model file. It returns 0, or -1 on failure. */
int svm_save_model(const char* path, const struct svm_model* model);
/** Reads LIBSVM's model file, or returns null on failure. */
struct svm_model* svm_load_model(const char* path);

/** Returns the model's svm_parameter::svm_type. */
int svm_get_svm_type(const struct svm_model* model);
/** Returns svm_model::nr_class. */
int svm_get_nr_class(const struct svm_model* model);
/** Returns the number of support vectors. */
int svm_get_nr_sv(const struct svm_model* model);
/** Copies svm_model::label, if the model has it. */
void svm_get_labels(const struct svm_model* model, int* labels);
/** Copies svm_model::sv_indices, if the model has it. */
void svm_get_sv_indices(const struct svm_model* model, int* rows);
/** Returns the scale of the Laplace distribution of a calibrated regression's errors, or 0 for any other model. */
double svm_get_svr_probability(const struct svm_model* model);
/** Returns 1 if the model is calibrated, and otherwise 0. */
int svm_check_probability_model(const struct svm_model* model);

/** Returns a row's class or value, or NaN on failure. Any number of threads may predict from one model. */
double svm_predict(const struct svm_model* model, const struct svm_node* row);
/** As svm_predict(), and writes f for each pair of classes, or the one f of any other model. */
double svm_predict_values(const struct svm_model* model, const struct svm_node* row, double* decision_values);
/** Writes a probability for each class, and returns the likeliest. Without calibration it is svm_predict(). */
double svm_predict_probability(const struct svm_model* model, const struct svm_node* row, double* probabilities);

/** Frees the model's arrays, and not the structure itself. */
void svm_free_model_content(struct svm_model* model);
/** Frees the model and its arrays, and sets the pointer to null. */
void svm_free_and_destroy_model(struct svm_model** model);
/** Frees weight_label and weight, which must have come from malloc. */
void svm_destroy_param(struct svm_parameter* parameter);

/** Sends the messages of the whole process to a function. Null sends them to standard output again. */
void svm_set_print_string_function(void (*print)(const char*));

/** Predicts many rows at once, which is far quicker. LIBSVM does not have it.
 * `probabilities` is null, or takes nr_class numbers for each row. It returns 0, or -1 on failure. */
int gramian_svm_predict_rows(const struct svm_model* model, struct svm_node* const* rows, int count,
                             double* predictions, double* probabilities);
/** Returns the cause of this thread's latest failure. LIBSVM does not have it. */
const char* gramian_svm_error(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming,modernize-*) */
