function net = train(command, X, Y, pairs)
% What fit and tune share. `command` is the program's.
[samples, are_labels] = mlptrain.internal.checked_samples(X, Y);
[options, settings] = mlptrain.internal.parse_options(pairs);

folder = private_folder();
cleanup = onCleanup(@() remove_folder(folder));

% The caller's own settings come last, and so win.
settings = [write_samples(samples, folder); settings];
if are_labels
    settings = [{'train.loss', 'cross_entropy'}; settings];
end
settings = [warm_start(options.init_from, folder); settings];

run_folder = options.output;
if isempty(run_folder)
    run_folder = fullfile(folder, 'run');
end
config = fullfile(folder, 'fit.toml');
mlptrain.internal.write_bytes(config, '');
words = {command, config, '--output', run_folder};
for i = 1:size(settings, 1)
    if ~any(strcmp(settings{i, 1}, settings(i + 1:end, 1)))
        words(end + (1:2)) = {'--set', mlptrain.internal.setting_text(settings{i, :})};
    end
end
mlptrain.internal.run_program(words, folder, options.ranks, options.verbose);

exported = fullfile(folder, 'net.mat');
words = {'export', fullfile(run_folder, 'model.h5'), '-o', exported};
mlptrain.internal.run_program(words, folder, 1, false);
net = load(exported);
net.summary = jsondecode(mlptrain.internal.read_text(fullfile(run_folder, 'summary.json')));
net.history = read_history(fullfile(run_folder, 'metrics.csv'));
if strcmp(net.summary.status, 'stopped')
    warning('mlptrain:stopped', 'Training stopped after %d steps, because %s.', ...
        net.summary.steps, net.summary.reason);
end
end

function settings = write_samples(samples, folder)
% Compressing would take longer than a short training. Version 6 never compresses, but in MATLAB it
% loses text outside the local code page, so only numbers may use it. Before version 7.3, a variable
% must be under 2 GB.
file = fullfile(folder, 'samples.mat');
layout = '-v6';
if 8 * max(structfun(@numel, samples)) > 2e9 && ~is_octave()
    layout = '-v7.3';
elseif ~all(structfun(@isnumeric, samples))
    layout = '-v7';
end
save(file, layout, '-struct', 'samples');
inputs = fieldnames(rmfield(samples, 'Y'));
settings = {'data.file', file; 'data.inputs', inputs; 'data.targets', 'Y'; 'data.samples', 'rows'};
end

function settings = warm_start(origin, folder)
if isempty(origin)
    settings = cell(0, 2);
elseif ischar(origin)
    settings = {'model.init_from', origin};
elseif isstruct(origin) && isfield(origin, 'model_file')
    file = fullfile(folder, 'earlier.h5');
    mlptrain.internal.write_bytes(file, origin.model_file);
    hidden = cellfun('length', origin.biases(1, 1:end - 1));
    settings = {'model.init_from', file; 'model.hidden', hidden
                'model.activation', origin.activation};
    if ~isempty(origin.classes)
        settings(end + 1, :) = {'train.loss', 'cross_entropy'};
    end
else
    error('mlptrain:input', ['init_from is a %s. Give a net from mlptrain.fit or from a .mat ' ...
        'export, or the path of an HDF5 file.'], class(origin));
end
end

function history = read_history(file)
lines = strsplit(strtrim(fileread(file)), newline);
cells = regexp(lines, ',', 'split');
cells = vertcat(cells{:});
for column = 1:size(cells, 2)
    history.(cells{1, column}) = str2double(cells(2:end, column));
end
end

function folder = private_folder()
% Unlike tempname and mkdir, mktemp lets no other worker or user in.
pattern = fullfile(tempdir, 'mlptrain-XXXXXXXX');
[status, printed] = system(sprintf('env LD_LIBRARY_PATH= mktemp -d %s </dev/null', ...
    mlptrain.internal.shell_word(pattern)));
lines = strsplit(strtrim(printed), newline);  % The user's shell may print a greeting first.
folder = lines{end};
if status ~= 0 || numel(folder) ~= numel(pattern) || ~strncmp(folder, pattern, numel(pattern) - 8)
    error('mlptrain:failed', '%s: no folder can be made here. Set TMPDIR to another.', tempdir);
end
end

function remove_folder(folder)
if is_octave()
    confirm_recursive_rmdir(false, 'local');
end
[~] = rmdir(folder, 's');
end

function answer = is_octave()
answer = exist('OCTAVE_VERSION', 'builtin') > 0;
end
