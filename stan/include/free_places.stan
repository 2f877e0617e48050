// Named, since Stan may free a temporary index before it has read the values.
array[n_free(fixed_beta)] int own_beta = free_of(fixed_beta);
array[n_free(fixed_guessing)] int own_guessing = free_of(fixed_guessing);
array[n_free(fixed_spacing)] int own_spacing = free_of(fixed_spacing);
array[n_free(fixed_population)] int own_population = free_of(fixed_population);
