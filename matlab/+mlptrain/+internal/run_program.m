function run_program(words, folder, ranks, verbose)
% Runs mlptrain with these arguments, and raises its errors and warnings as MATLAB's own.
% `folder` is private to this call.
words = cellfun(@mlptrain.internal.shell_word, [{find_program()}, words], 'UniformOutput', false);
command = strjoin(words, ' ');
if ranks > 1
    launcher = getenv('MLPTRAIN_LAUNCHER');
    if isempty(launcher)
        launcher = 'mpirun';
    end
    command = sprintf('%s -n %d %s', launcher, ranks, command);
end

% system() starts the user's own shell, which may not speak sh. So the command goes in a script.
script = fullfile(folder, 'command.sh');
mlptrain.internal.write_bytes(script, unicode2native(command, 'UTF-8'));
wrapper = fullfile(fileparts(mfilename('fullpath')), 'run_command.sh');
system(sprintf('env LD_LIBRARY_PATH= LD_PRELOAD= sh %s %s %d </dev/null', ...
    mlptrain.internal.shell_word(wrapper), mlptrain.internal.shell_word(folder), verbose));

printed = strrep(mlptrain.internal.read_text(fullfile(folder, 'log')), [folder '/'], '');
warnings = regexp(printed, '(?<=^warning: )[^\n]*', 'match', 'lineanchors');
for i = 1:numel(warnings) * ~verbose
    warning('mlptrain:warning', '%s', warnings{i});
end

status = str2double(fileread(fullfile(folder, 'status')));
stopped_early = 75;
if status == 0 || status == stopped_early
    return
end
message = regexp(printed, '(?<=^error: )[^\n]*', 'match', 'once', 'lineanchors');
if isempty(message)
    message = sprintf('mlptrain ended with the exit code %d:\n%s', status, printed);
end
if status == 2
    error('mlptrain:input', '%s', regexprep(message, '^--set:? ', ''));
end
error('mlptrain:failed', '%s', message);
end

function program = find_program()
% The package lies in <checkout>/matlab, or in <prefix>/share/mlptrain/matlab.
above = fileparts(fileparts(fileparts(fileparts(mfilename('fullpath')))));
folders = [{fullfile(above, 'build'), fullfile(fileparts(fileparts(above)), 'bin')}, ...
    strsplit(getenv('PATH'), pathsep)];
candidates = fullfile(folders(~cellfun('isempty', folders)), 'mlptrain');
place = 'beside the package or on PATH';
if ~isempty(getenv('MLPTRAIN_PROGRAM'))
    candidates = {getenv('MLPTRAIN_PROGRAM')};
    place = ['at ' candidates{1}];
end
found = find(cellfun(@isfile, candidates), 1);
if isempty(found)
    error('mlptrain:failed', ['There is no program mlptrain %s. Set the environment variable ' ...
        'MLPTRAIN_PROGRAM to its path.'], place);
end
program = candidates{found};
end
