% A warm start brings the layers, the weights and the scaling, even after a save and a load.
[X, Y] = make_samples();
first = mlptrain.fit(X, Y, 'hidden', [24 8], 'activation', 'tanh', 'steps', 500, ...
    'learning_rate', 0.01, 'output', 'kept run');
save('-v7', 'first.mat', 'first');
load('first.mat');

second = mlptrain.fit(X(1:99, :), Y(1:99, :), 'init_from', first, 'steps', 1, ...
    'learning_rate', 1e-9);
assert(mlptrain.predict(second, X), mlptrain.predict(first, X), 1e-4);

third = mlptrain.fit(X, Y, 'init_from', first, 'steps', 500);
assert(third.summary.train_loss < first.summary.train_loss);
from_file = mlptrain.fit(X, Y, 'init_from', 'kept run/model.h5', 'steps', 500, ...
    'hidden', [24 8], 'activation', 'tanh');
assert(isequal(from_file.weights, third.weights));

swept = mlptrain.fit(X, Y, 'steps', 300, 'sweep.model.hidden', {[], 32}, 'sweep.seed', 5);
assert(numel(swept.summary.members), 2);
assert(size(swept.weights{1}), [32, 3]);

% A kept run is resumed, and ends as one that was never interrupted.
options = {'hidden', [24 8], 'activation', 'tanh', 'steps', 700, 'learning_rate', 0.01};
resumed = mlptrain.fit(X, Y, options{:}, 'output', 'kept run');
assert(resumed.history.seconds(1), first.history.seconds(1));
assert(isequal(resumed.weights, getfield(mlptrain.fit(X, Y, options{:}), 'weights')));

projected = mlptrain.fit(X, Y, 'hidden', 8, 'steps', 50, 'data.pca', 2, 'data.whiten', true);
again = mlptrain.fit(X, Y, 'init_from', projected, 'steps', 1, 'learning_rate', 1e-9);
assert(mlptrain.predict(again, X), mlptrain.predict(projected, X), 1e-4);
