% Labels come back in the form that they were given in.
X = make_samples();
side = X(:, 1) > 0;
words = {'it''s "low"'; 'größer'};
options = {'hidden', 16, 'steps', 300, 'learning_rate', 0.01};

net = mlptrain.fit(X, words(1 + side), options{:});
[labels, P] = mlptrain.predict(net, [X; NaN, 0, 0]);
assert(mean(strcmp(labels(1:end - 1), words(1 + side))) > 0.97);
assert(sum(P(1:end - 1, :), 2), ones(300, 1), 1e-12);
assert(isempty(labels{end}) && all(isnan(P(end, :))));

net = mlptrain.fit(single(X), int8(7 - 10 * side).', options{:}, 'loss', 'cross_entropy');
assert(net.classes, [-3, 7]);
assert(mean(mlptrain.predict(net, X) == 7 - 10 * side) > 0.97);

net = mlptrain.fit(X, side, options{:}, 'ensemble.members', 2);
assert(size(net.weights), [2, 2]);
assert(mean(mlptrain.predict(net, X) == side) > 0.97);

% Inputs may be words too, and cells may be empty.
cells = [num2cell(X(:, 2)), words(1 + side)];
cells{1, 1} = [];
net = mlptrain.fit(cells, side, options{:}, 'data.missing', 'mean');
assert(net.categories{2}, sort(words).');
assert(mlptrain.predict(net, cells), double(side));
