function net = fit(X, Y, varargin)
% FIT  Train a fully connected network with the program mlptrain.
%
%   net = mlptrain.fit(X, Y, 'hidden', [64 64 64 64], 'steps', 50000)
%
%   X and Y have one sample in each row. X may be a cell array, with words in some columns. If Y is
%   text, categorical or logical, the network is a classifier; for labels that are numbers, add
%   'loss', 'cross_entropy'.
%
%   Any key that `mlptrain keys` lists is an option, such as 'optimizer.schedule'. These need no
%   section: hidden, activation, steps, epochs, batch_size, loss, learning_rate and seed.
%   'optimizer' stands for optimizer.name, and 'like', 'fitnet' trains as fitnet does.
%
%   'init_from'  An earlier net to start from, or the path of an HDF5 file of weights.
%   'ranks'      How many MPI ranks to train on. Default: 1.
%   'output'     A folder to keep the run in, with its model.h5 and report.html.
%   'verbose'    true shows the program's progress.
%
%   net is a plain struct. Besides the weights, it has the run's summary and history.
%
%   See also mlptrain.predict, mlptrain.tune.

if nargin < 2
    error('mlptrain:input', 'Call mlptrain.fit(X, Y, name, value, ...).');
end
net = mlptrain.internal.train('train', X, Y, varargin);
end
