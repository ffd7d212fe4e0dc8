% Training from Octave gives the bits that the command line gives from a CSV file.
[X, Y] = make_samples();
dlmwrite('data.csv', [X, Y], 'precision', 17);
system('sed -i 1ia,b,c,u,v data.csv');
config = fopen('net.toml', 'w');
fprintf(config, '%s\n', 'seed = 3', 'data.file = "data.csv"', 'data.targets = ["u", "v"]', ...
    'model.hidden = [32, 16]', 'train.steps = 400', 'optimizer.learning_rate = 3e-3', ...
    'optimizer.schedule = "cosine"', 'train.drop_last = true', 'engine.threads = 1');
fclose(config);

program = ' "$MLPTRAIN_PROGRAM" ';
launchers = {'', '"$MLPTRAIN_LAUNCHER" -n 2'};
for ranks = 1:2
    net = mlptrain.fit(X, Y, 'hidden', [32 16], 'steps', 400, 'learning_rate', 3e-3, 'seed', 3, ...
        'optimizer.schedule', 'cosine', 'train.drop_last', true, 'engine.threads', 1, ...
        'ranks', ranks);
    assert(system([launchers{ranks} program 'net.toml --quiet --fresh -o run']), 0);
    assert(system([program 'export run/model.h5 -o expected.mat']), 0);
    expected = load('expected.mat');
    for field = {'weights', 'biases', 'input_offset', 'input_scale', 'output_scale'}
        assert(isequal(net.(field{1}), expected.(field{1})), field{1});
    end
    assert(net.summary.ranks, ranks);
    assert(net.history.step(end), 400);
    assert(net.history.validation_rmse(end), net.summary.validation.rmse, -1e-6);
end

assert(system([program 'predict run/model.h5 data.csv -o predicted.csv']), 0);
predicted = dlmread('predicted.csv', ',', 1, 0);
assert(all(max(abs(mlptrain.predict(net, X) - predicted)) < 1e-5 * (max(Y) - min(Y))));
[y, J] = mlptrain.predict(net, X(1, :));
assert([size(y), size(J)], [1, 2, 2, 3]);
assert(size(mlptrain.predict(net, zeros(0, 3))), [0, 2]);
