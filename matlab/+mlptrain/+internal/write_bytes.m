function write_bytes(path, bytes)
% Writes a whole file, or raises an error.
file = fopen(path, 'w');
if file < 0 || fwrite(file, bytes) ~= numel(bytes) || fclose(file) ~= 0
    error('mlptrain:failed', '%s: it cannot be written. Make room there, or set TMPDIR.', path);
end
end
