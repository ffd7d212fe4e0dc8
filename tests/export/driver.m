% Runs both net.m and net.mat on cells.txt, and prints what export_test.cpp describes.
lines = strsplit(fileread('cells.txt'), sprintf('\n'));
sizes = sscanf(lines{1}, '%d');
x = cellfun(@(line) line(2:end), lines(2:end - 1), 'UniformOutput', false);
is_number = strncmp(lines(2:end - 1), 'n', 1);
x(is_number) = num2cell(str2double(x(is_number)));
x = reshape(x, sizes(2), sizes(1)).';
if all(is_number)
    x = cell2mat(x);
end

[y, J] = net(x);
assert(isequaln(net(x), y));
stored = load('net.mat');
assert(isequaln(rmfield(stored, 'model_file'), net()));
if isempty(stored.classes)
    [stored_y, stored_J] = mlptrain.predict(stored, x);
else
    [labels, stored_y, stored_J] = mlptrain.predict(stored, x);
end
assert(isequaln(stored_y, y) && isequaln(stored_J, J));

for row = 1:sizes(1)
    fprintf('%.17g ', y(row, :), J(:, :, row).');
    if iscell(stored.classes)
        fprintf('|%s', labels{row});
    elseif ~isempty(stored.classes)
        fprintf('|%g', labels(row));
    end
    fprintf('\n');
end
