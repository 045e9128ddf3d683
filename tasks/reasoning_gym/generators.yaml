number: [aiw, basic_arithmetic, binary_alternation, chain_sum, circuit_logic, count_bits,
  count_primes, decimal_chain_sum, gcd, gsm_symbolic, largest_island, lcm, leg_counting,
  letter_counting, maze, products, rectangle_count, rotten_oranges, self_reference,
  simple_equations, simple_geometry]
tokens: [ab, base_conversion, bf, caesar_cipher, calendar_arithmetic, color_cube_rotation,
  course_schedule, family_relationships, isomorphic_strings, needle_haystack, number_filtering,
  number_sorting, path_star, ransom_note, rotate_matrix, spell_backward, spiral_matrix,
  string_insertion, syllogism, word_sequence_reversal, word_sorting, zebra_puzzles]
