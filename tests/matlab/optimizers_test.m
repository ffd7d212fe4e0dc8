% The second-order optimizers, and a model that bins and clips its inputs.
[X, Y] = make_samples();
for name = {'lm', 'lbfgs', 'soap'}
    net = mlptrain.fit(X, Y, 'hidden', 12, 'activation', 'tanh', 'steps', 1000, 'optimizer', name{1}, ...
        'data.scale', 'robust', 'data.bins', 3);
    assert(net.history.train_loss(end) < net.history.train_loss(1) / 2, name{1});
    assert(all(isnan(net.history.learning_rate)), ~strcmp(name{1}, 'soap'));
end

net = mlptrain.fit(X, Y, 'like', 'fitnet');
assert(size(net.weights{1}), [10, 3]);
assert(all(sqrt(mean((mlptrain.predict(net, X) - Y) .^ 2)) < 0.1 * std(Y)));

% A struct that was saved before these fields existed.
old = rmfield(net, {'input_clip', 'ramp_column', 'ramp_centre', 'ramp_width'});
assert(mlptrain.predict(old, X), mlptrain.predict(net, X));
