function text = read_text(path)
% A whole file in UTF-8. Before R2020a, fileread takes it for the local code page.
file = fopen(path, 'r');
bytes = fread(file, [1, Inf], '*uint8');
fclose(file);
text = '';
if ~isempty(bytes)
    text = native2unicode(bytes, 'UTF-8');
end
end
