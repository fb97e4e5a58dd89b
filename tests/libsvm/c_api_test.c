/* gramian/libsvm.h, used from C as LIBSVM's users do. The expected answers are worked out by hand. */
#include <gramian/libsvm.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

static void expect(int holds, const char* claim, int line) {
  if (holds) return;
  ++failures;
  (void)fprintf(stderr, "line %d: expected %s\n", line, claim);
}
#define EXPECT(claim) expect(claim, #claim, __LINE__)
#define EXPECT_NEAR(value, expected) EXPECT(fabs((value) - (expected)) < 1e-5)

static int messages;
static void count_message(const char* text) { messages += *text != '\0'; }

static struct svm_parameter options_for(int type, int kernel) {
  return (struct svm_parameter){
      .svm_type = type, .kernel_type = kernel, .gamma = 1, .cache_size = 10, .eps = 1e-7, .C = 100, .nu = 0.5};
}

/* Three classes of ten rows on a line, starting at 0, 10 and 20, with the labels 7, 3 and 5. */
enum { ROWS = 30 };
struct Line {
  struct svm_node nodes[ROWS][2];
  struct svm_node* rows[ROWS];
  double y[ROWS];
  struct svm_problem problem;
};

static void make_line(struct Line* line) {
  static const double labels[] = {7, 3, 5};
  for (int i = 0; i < ROWS; ++i) {
    const int group = i / 10;
    line->nodes[i][0] = (struct svm_node){1, (10 * group) + (0.1 * (i % 10))};
    line->nodes[i][1] = (struct svm_node){-1, 0};
    line->rows[i] = line->nodes[i];
    line->y[i] = labels[group];
  }
  line->problem = (struct svm_problem){ROWS, line->y, line->rows};
}

/* The points are 5 apart, so w = -2(3, 4)/25: f is positive for the label that comes first. */
static void test_two_points_have_the_textbook_answer(void) {
  struct svm_node near[] = {{1, 1}, {2, 1}, {-1, 0}};
  struct svm_node far[] = {{1, 4}, {2, 5}, {-1, 0}};
  struct svm_node* rows[] = {near, far};
  double y[] = {8, 2};
  const struct svm_problem problem = {2, y, rows};
  const struct svm_parameter options = options_for(C_SVC, LINEAR);
  EXPECT(svm_check_parameter(&problem, &options) == NULL);
  struct svm_model* model = svm_train(&problem, &options);

  int labels[2];
  int indices[2];
  svm_get_labels(model, labels);
  svm_get_sv_indices(model, indices);
  EXPECT(svm_get_svm_type(model) == C_SVC && svm_get_nr_class(model) == 2 && svm_get_nr_sv(model) == 2);
  EXPECT(labels[0] == 8 && labels[1] == 2 && indices[0] == 1 && indices[1] == 2);
  EXPECT(model->SV[0] == near && model->SV[1] == far && model->free_sv == 0);
  EXPECT(model->nSV[0] == 1 && model->nSV[1] == 1 && !svm_check_probability_model(model));
  EXPECT_NEAR(model->sv_coef[0][0], 0.08);
  EXPECT_NEAR(model->sv_coef[0][1], -0.08);
  EXPECT_NEAR(model->rho[0], -1.56);

  double f = 0;
  EXPECT(svm_predict_values(model, far, &f) == 2 && svm_predict(model, near) == 8);
  EXPECT_NEAR(f, -1);
  model->rho[0] -= 2;
  EXPECT(svm_predict_values(model, far, &f) == 8);
  EXPECT_NEAR(f, 1);
  svm_free_and_destroy_model(&model);
  EXPECT(model == NULL);
}

static void test_a_saved_model_predicts_the_same(void) {
  struct Line line;
  make_line(&line);
  struct svm_parameter options = options_for(NU_SVC, RBF);
  options.probability = 1;
  struct svm_model* trained = svm_train(&line.problem, &options);
  EXPECT(svm_save_model("c_api_test.model", trained) == 0);
  struct svm_model* loaded = svm_load_model("c_api_test.model");
  EXPECT(remove("c_api_test.model") == 0);
  EXPECT(loaded->free_sv == 1 && loaded->sv_indices == NULL && svm_check_probability_model(loaded));

  double predictions[ROWS];
  double together[3 * ROWS];
  EXPECT(gramian_svm_predict_rows(trained, line.rows, ROWS, predictions, together) == 0);
  for (int i = 0; i < ROWS; ++i) {
    double alone[3];
    EXPECT(svm_predict_probability(loaded, line.rows[i], alone) == line.y[i] && predictions[i] == line.y[i]);
    EXPECT(alone[i / 10] > 0.5);
    EXPECT_NEAR(alone[0] + alone[1] + alone[2], 1);
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(alone[c], together[(3 * i) + c]);
  }
  svm_free_and_destroy_model(&trained);
  svm_free_model_content(loaded);
  free(loaded);
}

static void test_cross_validation_and_class_weights(void) {
  struct Line line;
  make_line(&line);
  struct svm_parameter options = options_for(C_SVC, RBF);
  double predictions[ROWS];
  svm_cross_validation(&line.problem, &options, 5, predictions);
  for (int i = 0; i < ROWS; ++i) EXPECT(predictions[i] == line.y[i]);

  /* At so small a cost, the rows of the lighter class of a pair all end at their bound. */
  options.C = 1e-3;
  options.nr_weight = 1;
  options.weight_label = malloc(sizeof(int));
  options.weight = malloc(sizeof(double));
  *options.weight_label = 7;
  *options.weight = 0.25;
  struct svm_model* model = svm_train(&line.problem, &options);
  EXPECT(model->nSV[0] == 10);
  for (int k = 0; k < 10; ++k) EXPECT_NEAR(model->sv_coef[0][k] / options.C, 0.25);
  svm_free_and_destroy_model(&model);
  svm_destroy_param(&options);
}

static void test_regression_and_one_class(void) {
  struct Line line;
  make_line(&line);
  const struct svm_node outside[] = {{1, 40}, {-1, 0}};
  struct svm_parameter options = options_for(ONE_CLASS, RBF);
  struct svm_model* model = svm_train(&line.problem, &options);
  double sum = 0;
  for (int k = 0; k < model->l; ++k) sum += model->sv_coef[0][k];
  EXPECT_NEAR(sum, options.nu * ROWS);
  EXPECT(svm_predict(model, line.rows[5]) == 1 && svm_predict(model, outside) == -1);
  svm_free_and_destroy_model(&model);

  /* The flattest line in a tube around y = 2x starts ε too high, and ends ε too low. */
  for (int i = 0; i < ROWS; ++i) line.y[i] = 2 * line.rows[i]->value;
  options = options_for(EPSILON_SVR, LINEAR);
  options.p = 0.5;
  model = svm_train(&line.problem, &options);
  EXPECT(model->label == NULL && svm_get_svr_probability(model) == 0);
  EXPECT_NEAR(svm_predict(model, line.rows[0]), 0.5);
  EXPECT_NEAR(svm_predict(model, line.rows[ROWS - 1]), line.y[ROWS - 1] - 0.5);
  svm_free_and_destroy_model(&model);
}

/* As scikit-learn and other wrappers do, it sets only the fields that LIBSVM reads, and reuses the same memory. */
static void test_a_model_that_the_caller_built(void) {
  struct svm_node vector[] = {{1, 2}, {-1, 0}};
  struct svm_node* vectors[] = {vector};
  double coefficient = 3;
  double* coefficients[] = {&coefficient};
  double rho = 1;
  struct svm_model model;
  memset(&model, 0xFF, sizeof model);
  model.param.svm_type = EPSILON_SVR;
  model.param.kernel_type = LINEAR;
  model.l = 1;
  model.SV = vectors;
  model.sv_coef = coefficients;
  model.rho = &rho;
  const struct svm_node row[] = {{1, 10}, {-1, 0}};
  double probabilities[2];
  EXPECT_NEAR(svm_predict(&model, row), 59);
  EXPECT_NEAR(svm_predict_probability(&model, row, probabilities), 59);
  coefficient = 4;
  EXPECT_NEAR(svm_predict(&model, row), 79);
  vector[0].value = -1;
  EXPECT_NEAR(svm_predict(&model, row), -41);

  int labels[] = {6, 9};
  int counts[] = {1, 0};
  model.param.svm_type = C_SVC;
  model.nr_class = 2;
  model.label = labels;
  model.nSV = counts;
  EXPECT(svm_predict(&model, row) == 9);
  labels[1] = 2;
  EXPECT(svm_predict(&model, row) == 2);
}

/* It is laid out once, like a loaded one: a later call reads only a sample of its vectors, and misses this bad one. */
static void test_the_callers_model_is_not_read_again(void) {
  struct Line line;
  make_line(&line);
  double* coefficients[] = {line.y};
  double rho = 0;
  const struct svm_model model = {
      .param = options_for(EPSILON_SVR, RBF), .l = ROWS, .SV = line.rows, .sv_coef = coefficients, .rho = &rho};
  const double first = svm_predict(&model, line.rows[0]);
  line.nodes[ROWS - 1][0].value = NAN;
  EXPECT(first > 0 && svm_predict(&model, line.rows[0]) == first);

  /* Every coefficient is compared, so it is laid out again when any of them changes. */
  line.y[ROWS - 1] = 1;
  EXPECT(isnan(svm_predict(&model, line.rows[0])));
}

static void test_failures_return_and_name_their_cause(void) {
  struct Line line;
  make_line(&line);
  struct svm_parameter options = options_for(C_SVC, RBF);
  struct svm_model* model = svm_train(&line.problem, &options);
  const struct svm_node descending[] = {{2, 1}, {1, 1}, {-1, 0}};
  EXPECT(isnan(svm_predict(model, descending)) && strstr(gramian_svm_error(), "ascend"));
  EXPECT(svm_save_model("absent/model", model) == -1 && strstr(gramian_svm_error(), "absent/model"));
  EXPECT(svm_load_model("absent.model") == NULL && strstr(gramian_svm_error(), "absent.model"));
  svm_free_and_destroy_model(&model);

  line.nodes[4][0].value = NAN;
  EXPECT(svm_train(&line.problem, &options) == NULL && strstr(gramian_svm_error(), "row 5"));
  options.C = 0;
  EXPECT(svm_check_parameter(&line.problem, &options) != NULL);
}

int main(void) {
  EXPECT(libsvm_version == LIBSVM_VERSION);
  svm_set_print_string_function(count_message);
  test_two_points_have_the_textbook_answer();
  test_a_saved_model_predicts_the_same();
  test_cross_validation_and_class_weights();
  test_regression_and_one_class();
  test_a_model_that_the_caller_built();
  test_the_callers_model_is_not_read_again();
  test_failures_return_and_name_their_cause();
  EXPECT(messages > 0);
  return failures > 0;
}
