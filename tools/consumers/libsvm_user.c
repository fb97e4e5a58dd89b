/* A C program that was written for LIBSVM. It succeeds if two points are told apart. */
#include <gramian/libsvm.h>

int main(void) {
  struct svm_node left[] = {{1, -1}, {-1, 0}};
  struct svm_node right[] = {{1, 1}, {-1, 0}};
  struct svm_node* rows[] = {left, right};
  double labels[] = {3, 7};
  const struct svm_problem problem = {2, labels, rows};
  const struct svm_parameter options = {.svm_type = C_SVC, .kernel_type = LINEAR, .cache_size = 1, .eps = 1e-3, .C = 1};
  struct svm_model* model = svm_train(&problem, &options);
  const int right_answers = svm_predict(model, left) == 3 && svm_predict(model, right) == 7;
  svm_free_and_destroy_model(&model);
  return !right_answers;
}
