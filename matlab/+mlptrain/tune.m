function net = tune(X, Y, varargin)
% TUNE  Search for the best model that the ranks can find in a given time.
%
%   net = mlptrain.tune(X, Y, 'time', '10m', 'ranks', 8)
%
%   'trials'  How many settings to try. Default: 20.
%   'time'    Or how long to search: seconds, or a text such as '10m'.
%
%   The samples and the other options are those of mlptrain.fit. A key that is given stays fixed.
%   net is an ensemble, and net.summary.validation is its cross-validated error.
%
%   See also mlptrain.fit, mlptrain.predict.

if nargin < 2
    error('mlptrain:input', 'Call mlptrain.tune(X, Y, name, value, ...).');
end
net = mlptrain.internal.train('tune', X, Y, varargin);
end
