% Installed under a prefix, it finds the program, and hides the libraries of its host from it.
[X, Y] = make_samples();
program = getenv('MLPTRAIN_PROGRAM');
package = fullfile(fileparts(fileparts(fileparts(mfilename('fullpath')))), 'matlab');
mkdir('prefix/bin');
mkdir('prefix/share/mlptrain');
copyfile(package, 'prefix/share/mlptrain/matlab');
symlink(program, 'prefix/bin/mlptrain');
rmpath(package);
addpath(fullfile(pwd, 'prefix/share/mlptrain/matlab'));
unsetenv('MLPTRAIN_PROGRAM');

mkdir('host');
fclose(fopen('host/libz.so.1', 'w'));
setenv('LD_LIBRARY_PATH', fullfile(pwd, 'host'));
setenv('PMI_RANK', '3');
alone = mlptrain.fit(X, Y, 'steps', 300, 'engine.threads', 1);

% As under parfor, two workers train at once in one folder.
child = fork();
net = mlptrain.fit(X, Y + (child == 0), 'steps', 300, 'engine.threads', 1);
if child == 0
    exit(double(any(abs(net.output_offset - alone.output_offset - 1) > 1e-4)));
end
[~, status] = waitpid(child);
assert(status, 0);
assert(isequal(net.weights, alone.weights));
