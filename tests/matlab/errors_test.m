function errors_test()
% What goes wrong is raised as an error or a warning, with the program's own words.
[X, Y] = make_samples();
expect('input', 'train.steps', @() mlptrain.fit(X, Y, 'train.stpes', 5));
expect('input', 'train.steps', @() mlptrain.fit(X, Y, 'steps', 2.5));
expect('input', 'Argument 3', @() mlptrain.fit(X, Y, 'steps'));
expect('input', '300 rows of X', @() mlptrain.fit(X, Y.'));
expect('input', 'real matrix', @() mlptrain.fit(1i * X, Y));
expect('input', 'Column 1 of X is mixed', @() mlptrain.fit({1; 'two'}, [1; 2]));
expect('input', 'ranks must be', @() mlptrain.fit(X, Y, 'ranks', 0));
expect('input', 'init_from is a double', @() mlptrain.fit(X, Y, 'init_from', 3));
expect('input', 'data.missing', @() mlptrain.fit([X; NaN, 0, 0], [Y; 0, 0]));
expect('failed', 'learning_rate', @() mlptrain.fit(X, Y, 'learning_rate', 1e20));

text = '$(touch made) `touch made` %s '' " \ .';
expect('input', text(1:31), @() mlptrain.fit(X, Y, 'activation', text));
assert(~isfile('made'));

net = mlptrain.fit(X, Y, 'steps', 1e9, 'train.time_limit', 0.01);
[~, identifier] = lastwarn();
assert(identifier, 'mlptrain:stopped');
expect('input', '3 columns', @() mlptrain.predict(net, X.'));
expect('input', 'Row 1, column 2', @() mlptrain.predict(net, {1, 'two', 3}));
expect('input', 'with a net from', @() mlptrain.predict(X, net));

setenv('MLPTRAIN_LAUNCHER', 'no-such-launcher');
expect('failed', 'no-such-launcher', @() mlptrain.fit(X, Y, 'ranks', 2));
setenv('MLPTRAIN_PROGRAM', 'nowhere/mlptrain');
expect('failed', 'at nowhere/mlptrain', @() mlptrain.fit(X, Y));
end

function expect(kind, words, call)
try
    call();
catch problem
    assert(problem.identifier, ['mlptrain:' kind]);
    assert(~isempty(strfind(problem.message, words)), '%s', problem.message);
    return
end
error('There was no error about %s.', words);
end
