"""classify.py TRAIN TEST: succeeds if an SVM from the installed package gets nine in ten right."""

import sys
from importlib.resources import files

from sklearn.datasets import load_svmlight_files

import gramian

x, y, test_x, test_y = load_svmlight_files(sys.argv[1:])
model = gramian.SVC(C=10).fit(x, y)
accuracy = model.score(test_x, test_y)
print(f"{model.summary_['brief']}; accuracy {accuracy:.6g}; {gramian.devices()[-1].description}")
assert gramian.__file__.startswith(sys.prefix) and (files(gramian) / "py.typed").is_file()
assert accuracy > 0.9
