% Octave's version 6 keeps any text, and MATLAB's does not. This `save` loses it as MATLAB's does.
mkdir('as_matlab');
mlptrain.internal.write_bytes('as_matlab/save.m', strjoin({
    'function save(file, layout, ~, name)'
    'samples = evalin(''caller'', name);'
    'for field = fieldnames(samples).'''
    '    if strcmp(layout, ''-v6'') && iscell(samples.(field{1}))'
    '        samples.(field{1}) = regexprep(samples.(field{1}), ''[^ -~]'', ''?'');'
    '    end'
    'end'
    'builtin(''save'', file, layout, ''-struct'', ''samples'');'
    'end'}, newline));
warning('off', 'Octave:shadowed-function');
addpath('as_matlab');

X = make_samples();
side = X(:, 1) > 0;
words = {'低い'; '高い'};
cells = [num2cell(X(:, 2)), {'α'; 'ж'}(1 + side)];
net = mlptrain.fit(cells, words(1 + side), 'hidden', 8, 'steps', 200, 'learning_rate', 0.01);
assert(net.categories{2}, {'α', 'ж'});
assert(mlptrain.predict(net, cells), words(1 + side));
