function quoted = shell_word(text)
% The text in quotes, so that a shell takes it for one word and expands nothing in it.
mark = char(39);
quoted = [mark strrep(text, mark, [mark '\' mark mark]) mark];
end
