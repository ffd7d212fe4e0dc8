% A search gives a blend, which predicts in MATLAB as well as the program says that it does.
[X, Y] = make_samples();
net = mlptrain.tune(X, Y, 'trials', 6, 'tune.work', 1e9, 'ranks', 2);
assert(net.summary.tune.trials, 6);
assert(numel(net.others) + 1, numel(net.blend_weights));
assert(sum(net.blend_weights), 1, 1e-12);
residuals = mlptrain.predict(net, X) - Y;
assert(sqrt(mean(residuals(:) .^ 2)) < 1.2 * net.summary.validation.rmse);
assert(net.summary.validation.r2 > 0.95);
